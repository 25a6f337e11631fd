from .collisions import find_collisions as find_collisions
from .evidence import are_duplicates as are_duplicates
from .remembered import detection_of as detection_of
