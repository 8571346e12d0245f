"""The project that every host works in, and what the palace knows of it beforehand."""

# Pinned, and so in every wake-up.
PINNED = "Tickets are printed on teal paper."
# A hint for `QUESTION`.
PORT = "The staging database listens on port 8443."
# A hint for no prompt here, but it would be one for the wake-up.
PAPER = "Tickets were printed on teal paper in the past too, as the record shows."
# Found by `FAR_QUERY` only with the embedding model, since the two share no word.
DOGS = "Dogs may travel on the upper deck."
NOTES = [PORT, PAPER, DOGS]

QUESTION = "Which port does the staging database listen on?"
REPLY = "That is settled, then."
FAR_QUERY = "pets aboard"
# Nothing in the palace bears on it.
SMALL_TALK = "Tell me a joke."

TASK = "Count the lifeboats."
REPORT = "I counted twelve."

BERTH = "Berth seven is closed for dredging."
BOATS = "Six to port and six to starboard."
# In the part of a large output that every host keeps from its model.
SAILING = "Sailing 0780 leaves on time."

FILES = {
    "berths.txt": BERTH,
    "boats.txt": BOATS,
    "sailings.txt": "\n".join(f"Sailing {nth:04} leaves on time." for nth in range(2000)),
}
