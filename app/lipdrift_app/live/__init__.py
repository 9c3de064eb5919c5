"""The webcam page.

    page -> connection -> camera -> listener -> service     what was said
                                 -> recorder -> folder      a new take
                       -> teacher -> folder, service        a new bank

`web` serves the page, and `static/` is the page itself.
"""
