select nextval('ids')
