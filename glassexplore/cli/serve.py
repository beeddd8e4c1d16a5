"""`glassexplore`: start the app."""


def serve(*, port: int = 5006, share: bool = False, browser: bool = True) -> None:
    """Start the app and open it in the browser.

    Parameters
    ----------
    port
        The port to listen on; 0 takes any free one.
    share
        Let everyone on the local network in, and print the address to give them.
    browser
        Open a browser tab.
    """
    print("Starting glassexplore…", flush=True)
    from glassexplore.ui.server import run_server

    run_server(port, share, browser)
