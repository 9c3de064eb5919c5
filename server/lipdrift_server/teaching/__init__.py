"""`lipdrift.v1.Teacher`: a store for each person, and workers that train their banks."""

from lipdrift_server.teaching.people import OpenStore
from lipdrift_server.teaching.service import Teacher

__all__ = ["OpenStore", "Teacher"]
