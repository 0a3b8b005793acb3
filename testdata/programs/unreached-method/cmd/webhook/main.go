package main

import v1 "example.com/program/api/v1"

type validator interface{ Validate() error }

// options has a plain field that shares its name with Oven's method.
var options struct{ Settings string }

func main() {
	var v validator = &v1.Oven{}
	_ = v.Validate()
	println(options.Settings)
}
