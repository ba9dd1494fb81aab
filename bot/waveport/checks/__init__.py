"""`[[check]]`: one kernel, built for a back end, run on seeded inputs and compared."""
