"""PP-OCR, which finds and reads the lines of text in a picture."""
