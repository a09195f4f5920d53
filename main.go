//go:build !windows

// Command terraform-provider-ansible runs Ansible playbooks as Terraform resources.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	controller.Main(os.Args)
	debug := flag.Bool("debug", false,
		"wait for a Terraform that is started by hand, so that a debugger can be attached")
	flag.Parse()

	// The framework's logging takes time quadratic in the number of hosts, even when nobody reads it.
	if _, isSet := os.LookupEnv("TF_LOG_SDK_FRAMEWORK"); !isSet {
		_ = os.Setenv("TF_LOG_SDK_FRAMEWORK", "off") // The name is valid.
	}
	// A CI system signals Terraform's whole process group. Alive, we can still save what the runs did.
	signals := []os.Signal{syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup, Terraform goes on, and so must its runs.
		signals = append(signals, syscall.SIGHUP)
	}
	// Once Terraform has been killed, a log line must not end this process before it has removed its containers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stop, cancel := signal.NotifyContext(context.Background(), signals...)
	if !*debug {
		go followTerraform(cancel)
	}

	if err := provider.Serve(stop, version, *debug); err != nil {
		log.Fatal(err)
	}
}

// followTerraform stops the runs, and then this process, once Terraform has been killed.
func followTerraform(stopRuns func()) {
	for terraform := os.Getppid(); os.Getppid() == terraform; {
		time.Sleep(250 * time.Millisecond)
	}
	stopRuns()
	time.Sleep(5 * time.Second)
	os.Exit(1)
}
