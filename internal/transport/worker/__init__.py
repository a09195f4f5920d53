"""The code that runs on hosts, from memory. It must work on Python 3.6, and start quickly.

agent     one for each ssh session, as the login user: files, shell commands, and starting servers
server    one for each way to start Python (become, environment, interpreter): forks for each module
"""
