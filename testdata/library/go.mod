module example.org/library

go 1.27.0
