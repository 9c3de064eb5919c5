"""`lipdrift.v1.Teacher`: a store for each person, and workers that train their banks.

The server does not import the trainer. Whoever starts it passes an `OpenStore`.
"""

from lipdrift_server.teaching.people import OpenStore
from lipdrift_server.teaching.service import TEACHER, Teacher

__all__ = ["TEACHER", "OpenStore", "Teacher"]
