"""The ports that hold data, with an embedded and a distributed backend each."""
