"""The webcam page.

    page -> connection -> camera -> streams -> recent_results, acting       what was said
                                 -> recorder -> store_in_use                a new take
                       -> store_requests -> store_in_use -> bank_in_use     a new bank

`web` serves the page to those whom `access` lets in, and `static/` is the page itself. `shared`
holds all that the open pages have in common.
"""
