"""What runs outside the sandbox: web servers, a name server, unix sockets, a terminal, and this process itself."""
import os, signal, socket, threading

NAMES = {"allowed": "203.0.113.10", "registry": "203.0.113.10", "other": "203.0.113.20", "internal": "10.0.0.5", "local": "127.0.0.1"}


def log(name, line):
    with open("/mnt/run/" + name, "a") as file:
        print(line, file=file)


def web(client):
    head = b""
    while b"\r\n\r\n" not in head and (piece := client.recv(4096)):
        head += piece
    method, path = (head.decode().split(" ") + [""])[:2]
    log("requests", f"{client.getsockname()[0]} {method} {path}")
    status, headers, body = "200 OK", "", b"made-up-secret" if path == "/secret" else head
    if path.startswith("/to/"):
        status, headers = "302 Found", f"Location: http://{path[4:]}/secret\r\n"
    elif path.startswith("/www/"):
        file = "/mnt" + path + ("index.html" if path.endswith("/") else "")
        status, body = ("200 OK", open(file, "rb").read()) if os.path.isfile(file) else ("404 Not Found", b"")
        headers = "Content-Type: text/html\r\n" if path.endswith("/") else ""
    client.sendall(f"HTTP/1.1 {status}\r\n{headers}Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body)


def forever(step):
    def loop():
        while True:
            try:
                step()
            except OSError:
                pass
    threading.Thread(target=loop, daemon=True).start()


def serve(family, address, handle):
    server = socket.socket(family)
    server.bind(address)
    server.listen()

    def step():
        with server.accept()[0] as client:
            handle(client)
    forever(step)


def answer_name():
    query, client = names.recvfrom(512)
    end = query.index(0, 12) + 5
    first = query[13:13 + query[12]].decode()
    log("lookups", first)
    address = NAMES.get(first) if query[end - 3] == 1 else None
    record = b"\xc0\x0c\0\1\0\1\0\0\0\1\0\4" + socket.inet_aton(address) if address else b""
    names.sendto(query[:2] + bytes([0x81, 0x80 if first in NAMES else 0x83, 0, 1, 0, bool(address), 0, 0, 0, 0]) + query[12:end] + record, client)


for address in [("0.0.0.0", 80), ("127.0.0.1", 7001), ("203.0.113.10", 8080)]:
    serve(socket.AF_INET, address, web)
for address in ["/tmp/outside.sock", "\0outside"]:
    serve(socket.AF_UNIX, address, lambda client: client.sendall(b"made-up-secret"))
datagrams = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
datagrams.bind("/tmp/datagram.sock")
names = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
names.bind(("127.0.0.1", 53))
forever(answer_name)

secret = open("/mnt/home/Documents/diary")
master, terminal = os.openpty()
log("neighbour", f"{os.getpid()} {secret.fileno()} {os.ttyname(terminal)}")
print("ready", flush=True)
while True:
    signal.pause()
