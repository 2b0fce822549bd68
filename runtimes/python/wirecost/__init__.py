"""The three servers and their official clients, in Python.

The modules here are shared by every protocol: the work function, the job table, the HTTP stack and the control
connection to bench. `servers` and `clients` have a module for each protocol, which is imported only when an arm
needs it. runtimes/doc.go describes the messages to and from bench.
"""
