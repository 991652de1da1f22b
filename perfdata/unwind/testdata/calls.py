"""Spends its time below two Python functions, and prints its pid."""
import os


def inner(n):
    return sum(range(n))


def outer():
    for _ in range(20000):
        inner(400)


print(os.getpid())
outer()
