# Where the agent runs. A surface sees each skill that has one of its
# include_tags and none of its exclude_tags.
surfaces:
  ide:
    include_tags: [engineering, data]
    exclude_tags: []
    max_resident_tokens: 2100
  oncall-bot:
    include_tags: [oncall, security]
    exclude_tags: [destructive]
    max_resident_tokens: 950
  support-console:
    include_tags: [support, trust]
    exclude_tags: [engineering]
    max_resident_tokens: 700
  business-chat:
    include_tags: [reporting, finance, merchandising, experiments]
    exclude_tags: [destructive, refunds]
    max_resident_tokens: 800
