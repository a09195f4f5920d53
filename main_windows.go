package main

import (
	"fmt"
	"os"
)

func main() {
	// Terraform shows a plugin's first line of standard output when it is not the handshake.
	fmt.Println("Ansible does not run on Windows itself. Run Terraform and Ansible inside WSL; Windows machines can " +
		"still be hosts.")
	os.Exit(1)
}
