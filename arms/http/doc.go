// Package http is the bare arm: JSON-RPC 2.0 over HTTP with no agent protocol.
// It has one call; polling, streaming and push are built by the application.
//
// # Messages
//
// Every request is a POST of JSON-RPC 2.0 to the server's address, and every reply repeats the
// request's id. Package workloads describes the arguments.
//
//		{"jsonrpc":"2.0","id":1,"method":"work","params":{"text":"hello-world","work_ms":200}}
//		{"jsonrpc":"2.0","id":1,"result":{"text":"processed:hello-world:11"}}
//
//	  - Blocking calls the method work, as above.
//	  - Streaming calls stream. The reply is a text/event-stream, and each event's data is a whole
//	    reply with a status.
//	  - Polling calls start, which returns a status at once, and then status with {"job": ID}.
//	  - Push calls start with one more argument, "webhook": {"url": URL, "token": TOKEN}.
//
// Nothing announces these methods, so a mode that a server lacks fails and is not skipped. An arm
// with its own call or input is measured only in blocking mode, and expect is sought in the JSON
// of its result.
//
// A status is one of these:
//
//	{"job":"G4IL7N","state":"submitted"}
//	{"job":"G4IL7N","state":"working"}
//	{"job":"G4IL7N","state":"working","step":1}
//	{"job":"G4IL7N","state":"completed","text":"processed:hello-world:11"}
//
// The job is any string that names it; a stream leaves it out. The states failed (with error),
// canceled and input_required (with question) fail the operation.
//
// For push, the server posts each bare status to the webhook with "Authorization: Bearer TOKEN",
// in order and without holding up the work. The answer is 204. A callback may overtake the reply
// to start.
//
// The built-in server also has cancel with {"job": ID}, and answer with {"job": ID, "answer":
// TEXT}. A run calls neither.
//
// # A first server
//
// This is the blocking mode in Python. Save it as server.py.
//
//	import json
//	import sys
//	import time
//	from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
//
//	class Handler(BaseHTTPRequestHandler):
//	    protocol_version = "HTTP/1.1"  # keeps connections
//	    disable_nagle_algorithm = True  # the head and the body are two writes
//
//	    def do_POST(self) -> None:
//	        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
//	        text, work_ms = call["params"]["text"], call["params"].get("work_ms", 0)
//	        if work_ms:
//	            time.sleep(work_ms / 1000)
//	        result = {"text": f"processed:{text}:{len(text.encode())}"}
//	        body = json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}).encode()
//	        self.send_response_only(200)
//	        self.send_header("Content-Type", "application/json")
//	        self.send_header("Content-Length", str(len(body)))
//	        self.end_headers()
//	        self.wfile.write(body)
//
//	class Server(ThreadingHTTPServer):
//	    request_queue_size = 1024  # a cell opens its connections all at once
//
//	Server(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
//
// Then try it, and measure it:
//
//	bench wire 'http,command=[python3,server.py,"{{port}}"]'
//	bench run --arm http --arm 'http,name=python,command=[python3,server.py,"{{port}}"]' --mode blocking
package http
