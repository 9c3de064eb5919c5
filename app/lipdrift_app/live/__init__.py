"""The webcam page.

    page -> connection -> camera -> listener -> service -> results, acting     what was said
                                 -> recorder -> teacher                        a new take
                       -> changes -> teacher -> a `Teaching` store, service    a new bank

`web` serves the page to those whom `access` lets in, and `static/` is the page itself.
"""
