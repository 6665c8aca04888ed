"""From a post's text to its terms and vector. Nothing here touches the store."""
