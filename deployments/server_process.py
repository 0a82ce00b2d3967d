"""The Prefect server's process. It ends with its input, and so never outlives a killed parent."""

import gc
import os
import sys
import threading


def main(port: int, *, temporary: bool) -> None:
    gc.disable()  # Start-up builds a great many objects that all stay.
    import uvicorn
    from prefect.server.api.server import create_app

    from evalcore.deployments.environment import LOOPBACK

    app = create_app(ephemeral=temporary, final=True)
    gc.freeze()
    gc.enable()
    config = uvicorn.Config(app, LOOPBACK, port, log_level="warning", timeout_graceful_shutdown=3)
    server = uvicorn.Server(config)

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run()


if __name__ == "__main__":
    main(int(sys.argv[1]), temporary=sys.argv[2] == "temporary")
