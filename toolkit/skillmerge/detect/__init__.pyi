from .cases import are_duplicates as are_duplicates
from .collisions import find_collisions as find_collisions
