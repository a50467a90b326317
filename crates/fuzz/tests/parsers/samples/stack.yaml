--- # dev
encryptionsalt: v1:AAAA:v1:BBBB:CCCC
config:
  # issued by billing
  demo:tenant: "00419"
  demo:token: {secure: v1:AAAA:BBBB}
  demo:base: &base
    list:
    - 'it''s'
    - [0x1F, 1.50, ~]
  demo:more:
    <<: *base
    text: |+
      one
        two

  demo:folded: >-
    a
    b
  demo:tagged: !!str 12
