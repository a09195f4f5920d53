"""The worker: the code that runs on hosts, from memory. It must work on Python 3.6, and start quickly.

dispatcher  one for each ssh session, as the login user: files, shell commands, and starting servers
server      one for each way to start Python (become, environment, interpreter): forks for each module

Both outlive a task, so each must notice when a new process would differ from it. login.py runs the login shell and
sudo again to see what they give, and watch.py looks at what a server has read.
"""
