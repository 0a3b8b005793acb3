package main

import (
	"example.org/lib/fleet"
	"example.org/lib/loop"
)

func main() {
	go loop.New().Run()
	fleet.Start() // want apps/StatefulSet
}
