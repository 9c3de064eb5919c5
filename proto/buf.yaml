version: v2
lint:
  use:
    - STANDARD
    - COMMENT_MESSAGE
    - COMMENT_RPC
    - COMMENT_SERVICE
  except:
    # Named as speech services are: Google's is "Speech", not "SpeechService".
    - SERVICE_SUFFIX
breaking:
  use:
    - FILE
