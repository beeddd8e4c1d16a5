"""Exceptions whose messages are written for the user."""


class GlassexploreError(Exception):
    """The base class of errors that the app and the command line show without a traceback."""


class InputError(GlassexploreError, ValueError):
    """A setting, frame or file that cannot be used. It is a `ValueError`, and names the cause.

    >>> try:
    ...     gx.Frame([[0, 0, 0]], gx.Box((5, 5)))
    ... except gx.InputError as error:
    ...     print(error)
    positions must have shape (N, 2), not (1, 3).
    """


class Diverged(GlassexploreError, RuntimeError):
    """A simulation became numerically unstable, for example because particles overlap strongly.

    It is a `RuntimeError`. In a sweep, catch it to continue with the other runs.

    >>> try:
    ...     frame = gx.Foam("published", n=300).advance(1)
    ... except gx.Diverged:
    ...     frame = None
    >>> frame.time
    1.0
    """


class Cancelled(GlassexploreError):
    """Work was stopped before it finished.

    A simulator raises it after `cancel()`. Raise it yourself, inside the `progress` function that
    any long call takes, to stop that call.

    >>> foam = gx.Foam("published", n=300)
    >>> foam.cancel()
    >>> try:
    ...     foam.run(1000)
    ... except gx.Cancelled as error:
    ...     print(error)
    The run was cancelled at t = 0.
    """
