// Command flow says, beside each expression, which texts it can be. A question mark is a value that is not known.
package main

import "os"

func is(value any, want string)    {}
func paired(x, y any, want string) {}

var maybe = len(os.Args) > 1

func main() {
	locals()
	calls()
	fields()
	containers()
	correlated()
}
