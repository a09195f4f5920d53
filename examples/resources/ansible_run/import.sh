# Takes the hosts as configured with today's inputs and files, and runs nothing on them.
terraform import ansible_run.site adopt
