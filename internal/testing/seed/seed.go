// Package seed holds the seed of every test that generates its input. TEST_SEED sets it, for the Python's tests too.
package seed

import (
	"cmp"
	"flag"
	"log"
	"os"
	"strconv"
)

// Value is 1 unless TEST_SEED says otherwise.
func Value() uint64 {
	value, err := strconv.ParseUint(cmp.Or(os.Getenv("TEST_SEED"), "1"), 10, 64)
	if err != nil {
		log.Fatalf("TEST_SEED must be a whole number: %v", err)
	}
	return value
}

// ForRapid gives it to the library rapid.
func ForRapid() { _ = flag.Set("rapid.seed", strconv.FormatUint(Value(), 10)) } // The caller imports rapid.
