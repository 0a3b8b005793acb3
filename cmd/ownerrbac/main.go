// Command ownerrbac adds to an operator's roles the rules that its owner references need.
package main

import (
	"os"

	"github.com/ownerrbac/ownerrbac/internal/app/cli"
)

func main() {
	os.Exit(cli.Main())
}
