"""The explorer: a page on which to travel through a logged run.

`serving` listens, and `app` routes. `listing`, `moments` and `stories` put the answers of `replay`
into the shapes that the page shows, and `pictures` asks the plugins to draw.
"""

from .serving import Explorer, view

__all__ = ["Explorer", "view"]
