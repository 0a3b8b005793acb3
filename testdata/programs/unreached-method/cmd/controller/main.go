package main

import v1 "example.com/program/api/v1"

func main() { _ = (&v1.Oven{}).Settings() }
