"""The steps that bakeoff itself runs to open a user's files."""
