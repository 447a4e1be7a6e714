"""acesim: what does this market do when its traders learn?

Public names load on first use, so that the command line and worker processes start quickly.
`__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
