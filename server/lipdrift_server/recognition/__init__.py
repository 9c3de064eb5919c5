"""The service `lipdrift.v1.Recognizer`: from the frames of a request to its results."""
