"""The review pages. They read the library and print; no rules live here."""
