package main

func F(a uint32) uint32 {
	return a
}
