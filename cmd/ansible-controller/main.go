// Command ansible-controller is the provider's controller alone. A release carries it for Linux, to send into
// containers.
package main

import (
	"log"
	"os"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller"
)

func main() {
	controller.Main(os.Args)
	log.Fatal("This program is started by terraform-provider-ansible.")
}
