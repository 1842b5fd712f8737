from .transforms import ScoreCaptions as ScoreCaptions
