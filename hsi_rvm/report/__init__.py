"""Tables, pictures and the HTML page. Nothing here knows how results were made."""
