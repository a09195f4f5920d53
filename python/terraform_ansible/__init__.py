"""The provider's side inside ansible-playbook. Importing the inventory plugin starts it: see startup.py."""
