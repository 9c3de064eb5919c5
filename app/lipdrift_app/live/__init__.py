"""The webcam page.

    page -> connection -> camera -> streams -> acting                       what was said
                                 -> recorder -> store_in_use                a new take
                       -> store_requests -> store_in_use -> bank_in_use     a new bank

`web` serves the page to those whom `access` lets in, and `static/` is the page itself. `pages`
chooses the one open page whose camera is read. `shared` holds all that the pages have in common.
"""
