"""Waiting overlaps for free: with enough threads, or with asyncio, any number of requests takes one wait."""

import asyncio
import contextlib
import http.client
import http.server
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import bakeoff


class Slow(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.05)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128


@contextlib.contextmanager
def serving():
    with Server(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server.server_address
        server.shutdown()


def fetch(address, path):
    with contextlib.closing(http.client.HTTPConnection(*address)) as connection:
        connection.request("GET", path)
        return connection.getresponse().read()


@bakeoff.inputs(sizes=[8])
def data(requests):
    return ([f"/{number}" for number in range(requests)],)


@bakeoff.candidate
def sequential(paths):
    with serving() as address:
        yield lambda paths: [fetch(address, path) for path in paths]


@bakeoff.candidate(workers=[2, 8])
def thread_pool(paths, workers):
    with serving() as address, ThreadPoolExecutor(workers) as pool:
        yield lambda paths: list(pool.map(fetch, [address] * len(paths), paths))


@bakeoff.candidate
def with_asyncio(paths):
    async def fetch_one(path):
        reader, writer = await asyncio.open_connection(*address)
        with contextlib.closing(writer):
            writer.write(f"GET {path} HTTP/1.0\r\n\r\n".encode())
            return (await reader.read()).partition(b"\r\n\r\n")[2]

    async def fetch_all(paths):
        return await asyncio.gather(*map(fetch_one, paths))

    with serving() as address:
        yield fetch_all
