// Command tools installs the named programs that the tests drive, or all of
// them, and prints their paths.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func main() {
	names := os.Args[1:]
	if len(names) == 0 {
		names = testtool.Names()
	}
	for _, name := range names {
		file, err := testtool.Install(context.Background(), name)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(file)
	}
}
