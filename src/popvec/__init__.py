"""Word vectors from your own text in seconds, by Random Positive-Only Projection.

`__init__.pyi` is the table of public names. Each is imported on first use, so that a query starts quickly.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
