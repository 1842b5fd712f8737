"""Is a caption true of its picture, and does it serve someone who cannot see it?"""
