# Prints how the sample's first connection went, and whether it sent its hello.
extends "sample_test.gd"

var has_greeted = false


func begin():
	# To the add-on this address is another machine's, and to Linux it is loopback.
	sample.forest.host = "0.0.0.0"


func frame(elapsed_s):
	var forest = sample.forest
	forest.set_process(false)
	var messages = forest.link.poll(forest, elapsed_s)
	# The hello and its answer can both fall within one poll.
	has_greeted = has_greeted or forest.link.greeted
	for message in messages:
		if message.type in ["welcome", "goodbye"]:
			print("OUTCOME %s %s" % [message.get("code", "welcome"), "greeted" if has_greeted else "silent"])
			quit()
