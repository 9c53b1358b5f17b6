rsvp_tests(platform_tests LABEL unit USES rsvp_platform)
