# Marks the project folder. Every key is optional.
timezone: UTC        # schedules are read in this zone, such as Asia/Shanghai
judge: local         # or {model: NAME, base_url: URL, api_key_env: VARIABLE}
