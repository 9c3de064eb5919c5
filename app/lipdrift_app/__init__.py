"""The command line and the webcam page."""
