"""`Loader`, and what it needs around the native one."""

from .loader import Loader as Loader
